from supportcrawl.cli import main

main()
