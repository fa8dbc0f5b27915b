stall_folder: null
