import sys

from exactpgm.cli.main import command

if __name__ == "__main__":
    sys.exit(command())
