# shellcheck shell=bash
# bash completion for heattop.

# Completes the last item of a comma-separated list.
_heattop_words() {
	mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*,}"}" -W "$1" -- "${word##*,}")
}

_heattop() {
	local word=$2 previous=$3 at
	local options="-a --all-cpus -p --pid --tree --no-inherit -t --tid -u --uid -C --cpu -G --cgroup -e
		--event --list-events -F --freq -c --count -m --mmap-pages -r --realtime
		--off-cpu --data -g --call-graph --children --no-children --max-stack --inline
		--no-inline --frames --ignore-callees -s --sort -H --hierarchy --comms --dsos
		--symbols -K --hide-kernel-symbols -U --hide-user-symbols --idle --percent-limit
		--no-idle-waits --longest --lanes --stalls
		--percentage -f --count-filter -E --entries -n --show-nr-samples
		--show-total-period --fields -w --column-widths --group-sort-idx -v --verbose -d
		--delay --window -z --zero --history --duration --stdio --format -o --output
		--every --from --to --baseline-from --baseline-to --record -i --input --baseline
		--daemon --past --store --store-group --keep --keep-size --push --label
		--push-headers
		--debug-dir --symfs --kallsyms -k --vmlinux --ignore-vmlinux --no-runtimes
		--jvm-attach --dotnet-attach
		--annotate --no-source --asm-raw -M --disassembler-style --prefix --prefix-strip
		--guest --guestmount --guestkallsyms --guestmodules --check --log --log-level
		--no-config -h --help -V --version"

	for ((at = 1; at < COMP_CWORD; at++)); do
		[ "${COMP_WORDS[at]}" = -- ] || continue
		((at + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[ "$word" != = ] || word=
	case $previous in
	-s | --sort) _heattop_words "comm tid tgid dso symbol srcline cpu cgroup cmdline state machine
		dso_daddr symbol_daddr language tier srcfile reason caller resource waker idle" ;;
	--fields) _heattop_words "overhead total cores sample period comm tid tgid dso symbol
		srcline cpu cgroup cmdline state machine dso_daddr symbol_daddr language tier srcfile
		longest reason caller resource waker idle" ;;
	--call-graph) _heattop_words "auto dwarf fp none" ;;
	--frames) _heattop_words "mixed all native" ;;
	--format) _heattop_words "text summary json folded pprof html svg heat" ;;
	--log-level) _heattop_words "error warning info debug" ;;
	--percentage) _heattop_words "absolute relative" ;;
	-M | --disassembler-style) _heattop_words "att intel" ;;
	-e | --event) _heattop_words "$("$1" --list-events 2>/dev/null)" ;;
	-p | --pid) _heattop_words "$(ps -e -o pid=,comm= | tr -cs 'A-Za-z0-9._-' ' ')" ;;
	-u | --uid) _heattop_words "$(compgen -u)" ;;
	--store-group) _heattop_words "$(compgen -g)" ;;
	-o | --output | --record | -i | --input | --baseline | --debug-dir | --symfs | \
		--kallsyms | -k | --vmlinux | --prefix | --guestmount | --guestkallsyms | \
		--guestmodules | --log | --store | --push-headers) ;; # the shell offers files
	-t | --tid | -C | --cpu | -G | --cgroup | -F | --freq | -c | --count | -m | \
		--mmap-pages | -r | --realtime | --max-stack | --ignore-callees | --comms | --dsos | \
		--symbols | --percent-limit | -f | --count-filter | -E | --entries | -w | \
		--column-widths | --group-sort-idx | -d | --delay | --window | --history | \
		--duration | --every | --from | --to | --baseline-from | --baseline-to | \
		--annotate | --prefix-strip | --keep | --keep-size | --push | --label) compopt +o default ;;
	*) _heattop_words "$options" ;;
	esac
}

complete -o default -F _heattop heattop
