argument_specs:
  main:
    short_description: Write a greeting
    options:
      banner_folder: {type: path, required: true}
      banner_text: &text {type: str}
      banner_repeat: {type: int, choices: [1, 2, 3]}
      banner_loud: {type: bool}
      banner_word:
        <<: *text
        no_log: true
      banner_links:
        type: list
        elements: dict
        options:
          url: {type: str, required: true}
          title: *text
          icon: *text
        mutually_exclusive: [[title, icon]]
