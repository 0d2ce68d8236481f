# Commands and options are read from --help, so they are always this version's.
_gpugantt() {
	local word=${COMP_WORDS[COMP_CWORD]} commands command= choices= other
	commands=$("${COMP_WORDS[0]}" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
	for other in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ -z $command && $'\n'$commands$'\n' == *$'\n'"$other"$'\n'* ]] && command=$other
	done
	case ${COMP_WORDS[COMP_CWORD - 1]}:$word in
	--table:*) choices='percentiles basic raw histogram' ;;
	--of:*) choices='jobs frames spans stages threads counters' ;;
	--trigger:*) choices='late' ;;
	--color:*) choices='auto always never' ;;
	--measure:*) choices='wait exec total queue ring fence preempted own others idle unknown duration interval gpu running runnable sleeping blocked interrupted self value all' ;;
	*:-*) choices=$("${COMP_WORDS[0]}" $command --help | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p') ;;
	*) ((COMP_CWORD == 1)) && choices=$commands ;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _gpugantt gpugantt
