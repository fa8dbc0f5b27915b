lockout_line: null
lockout_port: null
lockout_seconds: 0
