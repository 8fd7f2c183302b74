# Usage: zsh press_tab.zsh SHELL SET_UP LINE...
# Starts the shell on a terminal and runs SET_UP. Then types each line, presses Tab, and prints what the line became.
zmodload zsh/zpty
export TERM=dumb INPUTRC=/dev/null HISTFILE=/dev/null
zpty shell $1
zpty -w shell "$2"
for line in "${@[3,-1]}"; do
  zpty -w shell "$line"$'\t\C-a''echo >>completed.txt '
done
zpty -w shell exit
zpty -r shell >terminal.txt
cat completed.txt
