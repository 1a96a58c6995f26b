from mathtag.cli import main

main()
