from hallu.cli import main

main()
