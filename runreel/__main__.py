from runreel.cli import main

main(prog_name="runreel")
