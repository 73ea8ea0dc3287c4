from phototale.cli import main

main()
