# For the lab guest only.
- name: Close the firewall and take a wrong address
  ansible.builtin.shell: >-
    sed -i s/10.0.2.15/10.0.2.99/ /etc/netplan/10-lab.yaml && ufw --force enable && netplan apply
