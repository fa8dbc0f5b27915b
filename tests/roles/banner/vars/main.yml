banner_file: "{{ banner_folder }}/banner.conf"
