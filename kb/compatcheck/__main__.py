from compatcheck._cli import main

main()
