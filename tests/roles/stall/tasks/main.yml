# One child leaves the session and its parent, one drops the environment, and one ignores TERM.
- name: Wait for ten minutes
  ansible.builtin.shell:
    cmd: |
      (setsid sleep 600 >/dev/null 2>&1 & echo $! >>starting)
      env -i sleep 600 & echo $! >>starting
      (trap '' TERM; exec sleep 600) & echo $! $$ $PPID >>starting
      mv starting pids; wait
    chdir: "{{ stall_folder }}"
  ignore_errors: true

- name: Go on
  ansible.builtin.command: touch {{ stall_folder }}/went-on
