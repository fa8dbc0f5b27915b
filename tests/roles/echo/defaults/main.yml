echo_folder: null
echo_text: ""
echo_map: {}
echo_parts: []
echo_derived: "<{{ echo_text }}>"
