
if functions -q fish_prompt; and not functions -q _cudaenv_plain_prompt
    functions -c fish_prompt _cudaenv_plain_prompt
    function fish_prompt
        # This comes first, so that the prompt sees the last command's status.
        set -l text (_cudaenv_plain_prompt | string collect -N)
        test -z "$CUDAENV_ACTIVE"; or printf '(%s) ' $CUDAENV_ACTIVE
        printf '%s' $text
    end
end
