#!/bin/sh
# The pi coding agent, offline, with its settings and its session in the case's own folder.
# Usage: pi.sh API MODEL PROMPT, as in: pi.sh anthropic-messages claude-sonnet-4-5 Hello
export PI_OFFLINE=1 PI_SKIP_VERSION_CHECK=1 PI_CODING_AGENT_DIR="$TRIMCHECK_TMP"
printf '{"providers":{"mock":{"baseUrl":"%s","api":"%s","apiKey":"none","models":[{"id":"%s","reasoning":true,"contextWindow":64000}]}}}' \
  "$TRIMCHECK_URL" "$1" "$2" >"$TRIMCHECK_TMP/models.json"
exec pi --print --continue --tools read --model "mock/$2" "$3"
