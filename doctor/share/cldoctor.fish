# fish completion for cldoctor

complete -c cldoctor -f
complete -c cldoctor -n __fish_use_subcommand -a run -d 'Run a command and report what happened inside it'
complete -c cldoctor -n __fish_use_subcommand -a env -d 'Print the shell lines that make programs use this loader'
complete -c cldoctor -n __fish_use_subcommand -a layers -d 'List the layers'
complete -c cldoctor -n __fish_use_subcommand -l compute -d 'Also check a small kernel on each device'
complete -c cldoctor -n __fish_use_subcommand -s V -l version -d 'Print the version'
complete -c cldoctor -n '__fish_seen_subcommand_from run' -l as-is -d 'Leave its own loader in place'
complete -c cldoctor -n '__fish_seen_subcommand_from run' -a '(__fish_complete_subcommand --fcs-skip=2)'
complete -c cldoctor -n '__fish_seen_subcommand_from run' -l no-linker-log -d 'Do without the log of the dynamic linker'
complete -c cldoctor -l json -d 'Report as one JSON object'
complete -c cldoctor -l timeout -x -d 'Give up on a driver that takes this many seconds over one step'
complete -c cldoctor -l output -r -F -d 'Write the report to this file'
complete -c cldoctor -l loader -r -F -d 'Use this copy of the loader'
complete -c cldoctor -s h -l help -d 'Print help'
