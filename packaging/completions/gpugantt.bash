# The program itself says what can come next; see src/cli/complete.c.
_gpugantt() {
	local line
	COMPREPLY=()
	while IFS= read -r line; do
		case $line in
		:files)
			# bash lists files only where there is no other candidate.
			compopt -o default 2>/dev/null
			[[ ${#COMPREPLY[@]} = 0 || -z $2 ]] || {
				compopt -o filenames 2>/dev/null
				mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$2")
			}
			;;
		:directories) compopt -o dirnames 2>/dev/null ;;
		*) COMPREPLY+=("${line%%$'\t'*}") ;;
		esac
	done < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _gpugantt gpugantt
