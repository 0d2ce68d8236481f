# The program itself says what can come next; see src/cli/complete.c.
function __gpugantt_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l option (string match -r -- '^--[a-z-]+=' "$word")
    set -l path (string replace -r -- '^--[a-z-]+=' '' "$word")
    for line in ($words[1] --complete $words[2..] "$word" 2>/dev/null)
        switch $line
            case :files
                printf '%s\n' "$option"(__fish_complete_path "$path")
            case :directories
                printf '%s\n' "$option"(__fish_complete_directories "$path")
            case '*'
                printf '%s\n' $line
        end
    end
end

complete -c gpugantt -f -a '(__gpugantt_complete)'
