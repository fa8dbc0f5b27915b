# For the lab guest only.
- name: Configure sshd
  ansible.builtin.shell: >-
    echo {{ lockout_line | quote }} >/etc/ssh/sshd_config.d/lockout.conf &&
    systemctl reload ssh && sleep {{ lockout_seconds }}
  when: lockout_line is not none

- name: Close a port
  ansible.builtin.command: >-
    nft 'add table inet lockout; add chain inet lockout input { type filter hook input priority 0; };
    add rule inet lockout input tcp dport {{ lockout_port }} drop'
  when: lockout_port is not none
