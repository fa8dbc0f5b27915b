- name: Leave a trace even in check mode
  ansible.builtin.shell: echo ran >>{{ chores_folder | quote }}/trace
  check_mode: false
  changed_when: false
  when: "'trace' in chores"

- name: Run a command
  ansible.builtin.command: touch {{ chores_folder | quote }}/commanded
  when: "'command' in chores"

- name: Write files
  ansible.builtin.copy:
    content: "new\n"
    dest: "{{ chores_folder }}/{{ item }}"
  loop: [open.conf, server.key]
  when: "'write' in chores"

- name: Fail harmlessly
  ansible.builtin.fail:
    msg: nobody minds
  ignore_errors: true
  when: "'fail' in chores"

- name: Fail with {{ chores_key }}
  ansible.builtin.shell: echo the door refuses {{ chores_key | quote }} >&2; exit 3
  check_mode: false
  when: "'fail' in chores"
