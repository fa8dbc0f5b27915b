galaxy_info:
  description: Write a greeting to a file
