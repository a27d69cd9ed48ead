from narriva.cli import main

main()
