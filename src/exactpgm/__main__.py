import sys

from exactpgm.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
