embed_files(ansible_plugin ${CMAKE_CURRENT_LIST_DIR}/opsgate_events.py)
