# Sends each value along the ways on which Ansible has evaluated one, and writes down what arrives.
- name: Pass the values through facts
  ansible.builtin.set_fact:
    __echo_fact: "{{ echo_text }}"
    __echo_joined: "{{ echo_parts | join }}"
    __echo_revived: "{{ echo_map | to_json | from_json }}"

- name: Pass the values through a loop
  ansible.builtin.set_fact:
    __echo_looped: "{{ __echo_looped | default([]) + [item.value] }}"
  loop: "{{ echo_map | dict2items }}"

- name: Write them down
  ansible.builtin.template:
    src: echo.json.j2
    dest: "{{ echo_folder }}/echo.json"
    mode: "0644"
