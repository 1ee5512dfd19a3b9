const COMMAND = [/* command */]
