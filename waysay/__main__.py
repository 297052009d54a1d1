"""`python -m waysay`."""

from waysay.cli import main

main()
