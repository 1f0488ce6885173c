# The rules expect the scrape job to be called "wordtide".
#
# News is a stored time less than an hour old, because increase() misses a series born at 1.
# A time well ahead of the clock is no news either: it is the end of a replay's last slice.
# Looking back over the hour, and dropping the instance, keeps one alert firing while a process
# restarts or a word moves to another worker. Keywords change, so they are never alert labels.
groups:
  - name: wordtide-news
    rules:
      - alert: WordtideNewSense
        expr: |
          time() - max by (job, word, sense) (
            max_over_time(wordtide_sense_detected_timestamp_seconds[1h])
          ) < 3600 > -600
          and on (job, word, sense) last_over_time(wordtide_sense_info{emerged="true"}[1h])
          unless on (job, word, sense) last_over_time(wordtide_sense_info{muted="true"}[1h])
        labels:
          severity: info
        annotations:
          summary: A watched word has a new sense.
          description: >-
            "{{ $labels.word }}" has a new sense, number {{ $labels.sense }}
            {{- with printf "wordtide_sense_info{word=%q,sense=%q}" $labels.word $labels.sense | query -}}
            : {{ . | first | label "keywords" }}
            {{- with . | first | label "substitutes" }}; used like {{ . }}{{ end }}
            {{- end }}.
          page: &page >-
            {{ with query "wordtide_build_info{public_url!=''}" -}}
            {{ . | first | label "public_url" }}/word?w={{ $labels.word | urlquery }}
            {{- end }}

      - alert: WordtidePolarityShift
        expr: |
          time() - max by (job, word) (
            max_over_time(wordtide_polarity_shift_timestamp_seconds[1h])
          ) < 3600 > -600
        labels:
          severity: info
        annotations:
          summary: A watched word has changed polarity.
          description: >-
            The polarity of "{{ $labels.word }}" has shifted
            {{- with printf "wordtide_polarity{word=%q}" $labels.word | query }}
            to {{ . | first | value | printf "%+.2f" }}
            {{- end }}.
          page: *page

      - alert: WordtideNewWord
        expr: |
          time() - max by (job, word) (
            max_over_time(wordtide_new_word_timestamp_seconds[1h])
          ) < 3600 > -600
        labels:
          severity: info
        annotations:
          summary: A watched word has come into use.
          description: '"{{ $labels.word }}" had no earlier uses, and is now in use.'
          page: *page

      - alert: WordtideMoodShift
        expr: |
          time() - max by (job) (
            max_over_time(wordtide_mood_shift_timestamp_seconds[1h])
          ) < 3600 > -600
        labels:
          severity: info
        annotations:
          summary: The whole stream has changed polarity.
          description: >-
            The mood of the stream has shifted
            {{- with printf "wordtide_stream_polarity{job=%q}" $labels.job | query }}
            to {{ . | first | value | printf "%+.2f" }}
            {{- end }}.
          page: >-
            {{ with query "wordtide_build_info{public_url!=''}" -}}
            {{ . | first | label "public_url" }}/
            {{- end }}

  - name: wordtide-health
    rules:
      - alert: WordtideDown
        expr: up{job="wordtide"} == 0 or absent(up{job="wordtide"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: wordtide cannot be scraped.
          description: '{{ or $labels.instance "The service" }} has been unreachable for 5 minutes.'

      - alert: WordtideSourceDown
        expr: wordtide_source_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: wordtide cannot reach its source.
          description: '{{ $labels.instance }} has been cut off from its source for 5 minutes.'

      - alert: WordtideNotCommitting
        expr: wordtide_checkpoint_age_seconds > 600 unless wordtide_source_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: wordtide is not saving its work.
          description: >-
            {{ $labels.instance }} last committed {{ $value | humanizeDuration }} ago.
            Check its log, disk and database.

      # The source, the store and the closes have rules of their own.
      - alert: WordtideCannotJudge
        expr: max by (job, part) (wordtide_problem{part!~"source|store|closes"}) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Something keeps wordtide from judging words.
          description: 'There is a problem with the {{ $labels.part }}. The overview and the log give the cause.'

      - alert: WordtideWordSetAside
        expr: max by (job, word) (wordtide_set_aside) == 1
        labels:
          severity: warning
        annotations:
          summary: A word is no longer judged.
          description: 'The stored model of "{{ $labels.word }}" cannot be used. See the overview.'

      - alert: WordtideRefitsFailing
        expr: max by (job, word) (wordtide_failed_refits) > 1
        labels:
          severity: warning
        annotations:
          summary: A word's figures are out of date.
          description: '{{ $value }} refits of "{{ $labels.word }}" have failed in a row. See the log.'

      - alert: WordtideClosingSlowly
        expr: wordtide_close_load > 0.8
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: wordtide can barely keep up with its closes.
          description: >-
            On {{ $labels.instance }}, closing a slice takes {{ $value | humanizePercentage }} of
            its length. Add cores or workers, or watch fewer words.

      # A backlog that shrinks is no fault.
      - alert: WordtideFallingBehind
        expr: wordtide_lag_messages > 10000 and deriv(wordtide_lag_messages[15m]) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: wordtide reads more slowly than messages arrive.
          description: '{{ $labels.instance }} is {{ $value | humanize }} messages behind.'

      - alert: WordtideSkippingMessages
        expr: |
          sum by (job, reason) (rate(wordtide_messages_skipped_total[15m]))
          / on (job) group_left sum by (job) (rate(wordtide_messages_total[15m])) > 0.05
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: wordtide is skipping many messages.
          description: '{{ $value | humanizePercentage }} are skipped as {{ $labels.reason }}.'

      - alert: WordtideNoMessages
        expr: sum by (job) (increase(wordtide_messages_total[1h])) == 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: No messages are reaching wordtide.
          description: Nothing has been read for over an hour. Check the producer.

      - alert: WordtideDeliveryFailing
        expr: max by (job, target) (wordtide_deliveries_pending) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A webhook is not taking alerts.
          description: 'Alerts waiting for target {{ $labels.target }}: {{ $value }}.'
