#compdef cldoctor

local context state state_descr line
local -A opt_args
local -a common=(
    '--json[report as one JSON object]'
    '--timeout=[give up on a driver that takes this long over one step]:seconds:'
    '--output=[write the report to this file]:file:_files'
    '--loader=[use this copy of the loader]:library:_files'
    '(- *)'{-h,--help}'[print help]'
)

_arguments $common \
    '--compute[also check a small kernel on each device]' \
    '(- *)'{-V,--version}'[print the version]' \
    '1:command:((run\:"run a command and report what happened inside it"
                 env\:"print the shell lines that make programs use this loader"
                 layers\:"list the layers"))' \
    '*::argument:->argument' && return

case $state:$words[1] in
argument:run)
    _arguments -S $common '--as-is[leave its own loader in place]' \
        '--no-linker-log[do without the log of the dynamic linker]' '*::command:_normal'
    ;;
argument:*) _arguments $common ;;
esac
