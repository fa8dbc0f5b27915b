- name: Write the banner
  ansible.builtin.template:
    src: banner.conf.j2
    dest: "{{ banner_file }}"
    mode: "0644"
