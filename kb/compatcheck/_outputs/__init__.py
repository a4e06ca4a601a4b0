"""Where reports and records go: the terminal and other formats, the site and the bot."""
