chores_folder: null
chores: []
chores_key: ""
