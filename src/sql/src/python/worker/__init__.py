"""The program of a Python worker. The executor embeds these files, and writes them out for each worker."""
