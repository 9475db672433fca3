from hallu.ui.shell import setup

setup("Overview")
