#!/bin/sh
# A target that misbehaves on demand: fake.sh BEHAVIOUR [PATTERN [FOLDER]].
# It does BEHAVIOUR on each request that matches PATTERN, and otherwise keeps the last message.
# It notes its own pid, and that of a child that it leaves running, in FOLDER.
behaviour=$1 pattern=${2:-*} folder=$3
if [ -n "$folder" ]; then
  sleep 600 </dev/null >/dev/null 2>&1 &
  : >"$folder/$$" >"$folder/$!"
fi

if [ "$behaviour" = greets-first ]; then echo '{"protocol":1,"unit":"none"}'; fi
read -r _hello
case $behaviour in
  dies-at-start) echo "no module named memory" >&2; exit 1 ;;
  refuses-to-start) echo '{"protocol":1,"error":"needs a licence"}'; exit 1 ;;
  from-the-future) echo '{"protocol":2}'; exit 1 ;;
esac
if [ "$behaviour" != greets-first ]; then
  echo 'Welcome to fake 1.0'
  echo '{"protocol":1,"unit":"none"}'
fi
if [ "$behaviour" = stops-reading ]; then exec sleep 600; fi

while read -r request; do
  id=${request#*:} && id=${id%%,*}
  costs=${request#*\[} && costs=${costs%%\]*}
  IFS=, && set -- $costs && unset IFS
  answer="\"keep\":[$(($# - 1))]"
  case $request in $pattern)
    case $behaviour in
      raises) answer='"error":"Traceback (most recent call last):\n  File \"memory.py\", line 3\nKeyError: \u001b[2J<&>"' ;;
      exits) echo "out of memory" >&2; exit 7 ;;
      logs-and-exits) echo "the last request" >&2; exit 7 ;;
      exits-mid-line) printf '{"id":%s,"ke' "$id"; exit 0 ;;
      hangs) echo "waiting for a lock" >&2; : >"${FAKE_HANGS:-/dev/null}"; sleep 600 ;;
      floods-stdout) cat /dev/zero ;;
      floods-stderr) head -c 300000 /dev/zero >&2 ;;
      garbage) echo 'hello there'; continue ;;
      wrong-id) id=0 ;;
      out-of-range) answer='"keep":[999]' ;;
      no-message) answer='"messages":[null]' ;;
      varies) flip=$((1 - ${flip:-0})); [ "$flip" = 1 ] && answer='"keep":[0]' ;;
      keeps-all) answer="\"keep\":[$(seq -s, 0 $(($# - 1)) | sed 's/,$//')]" ;;
      refuses) answer='"refused":"too small"' ;;
    esac ;;
  esac
  if [ "$behaviour" = logs-and-exits ]; then yes "an earlier request" | head -n 3000 >&2; fi
  printf '{"id":%s,%s}\n' "$id" "$answer"
done
