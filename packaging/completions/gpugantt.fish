# Commands and options are read from --help, so they are always this version's.
function __gpugantt_commands
    gpugantt --help | string replace -rf '^  ([a-z]+)  +(.*)' '$1\t$2'
end

function __gpugantt_options
    set -l commands (__gpugantt_commands | string replace -r '\t.*' '')
    set -l command
    for word in (commandline -opc)
        contains -- $word $commands; and set -a command $word
    end
    gpugantt $command[1] --help | string replace -rf '^  (?:-., )?(--[a-z-]+)(?: [A-Z,]+)? +(.*)' '$1\t$2'
end

function __gpugantt_after
    test (commandline -opc)[-1] = $argv[1]
end

complete -c gpugantt -n __fish_is_first_arg -a '(__gpugantt_commands)'
complete -c gpugantt -n 'string match -q -- "-*" (commandline -ct)' -a '(__gpugantt_options)'
complete -c gpugantt -n '__gpugantt_after --table' -f -a 'percentiles basic raw histogram'
complete -c gpugantt -n '__gpugantt_after --of' -f -a 'jobs frames spans stages threads counters'
complete -c gpugantt -n '__gpugantt_after --trigger' -f -a late
complete -c gpugantt -n '__gpugantt_after --color' -f -a 'auto always never'
complete -c gpugantt -n '__gpugantt_after --measure' -f -a 'wait exec total queue ring fence preempted own others idle unknown duration interval gpu running runnable sleeping blocked interrupted self value all'
