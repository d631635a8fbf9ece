# shellcheck shell=bash
# Completion for tacho in bash. The program knows the words: see src/cmd/completion.h.

_tacho() {
	local line=${COMP_LINE:0:COMP_POINT} words=() starts=() i part

	# Bash cuts words at ":" and "=". Join what no space divides.
	for ((i = 0; i <= COMP_CWORD; i++)); do
		if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
			words+=("") starts+=("$i")
			line=${line#"${line%%[![:space:]]*}"}
		fi
		part=${COMP_WORDS[i]}
		((i < COMP_CWORD)) || part=$line
		line=${line:${#part}}
		words[-1]+=${part//[\'\"\\]/}
	done

	local program=${words[0]/#\~\//$HOME/} word=${words[-1]} answer kind number found=()
	mapfile -t answer < <("$program" --complete -- "${words[@]:1}" 2>/dev/null)
	read -r kind number <<<"${answer[0]-}"
	if [[ $kind == command ]]; then
		if ((number + 2 == ${#words[@]})); then
			kind=programs number=0
		elif declare -F _command_offset >/dev/null; then
			_command_offset "${starts[number + 1]}"
			return
		else
			kind=files number=0
		fi
	fi

	local typed=${word:number}
	case $kind in
	files) mapfile -t found < <(compgen -f -- "$typed") ;;
	folders) mapfile -t found < <(compgen -d -- "$typed") ;;
	users) mapfile -t found < <(compgen -u -- "$typed") ;;
	programs) [[ -z $typed ]] || mapfile -t found < <(compgen -c -- "$typed") ;;
	esac
	((${#found[@]} == 0)) || compopt -o filenames 2>/dev/null
	answer=("${answer[@]:1}")
	found+=("${answer[@]%%$'\t'*}")

	# Readline replaces only its own idea of the word, which is $2.
	local replaced=${2//[\'\"\\]/}
	COMPREPLY=()
	for part in "${found[@]}"; do
		part=${word:0:number}$part
		COMPREPLY+=("${part:${#word}-${#replaced}}")
	done
}

complete -F _tacho tacho
