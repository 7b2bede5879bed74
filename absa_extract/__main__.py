import sys

from absa_extract.apps.cli import main

if __name__ == "__main__":
    sys.exit(main())
