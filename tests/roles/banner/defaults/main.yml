banner_text: Hello
banner_repeat: 1
banner_loud: no
banner_word: ""
__banner_private: 1
