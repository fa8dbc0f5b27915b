- name: Stop them for good
  ansible.builtin.command:
    argv: "{{ ['systemctl', item, '--now'] + units_stopped_units }}"
  loop: [disable, mask]
