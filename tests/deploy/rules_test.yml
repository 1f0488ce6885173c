# Cases for `promtool test rules`. Its clock starts at 0, so a timestamp of 600 is minute 10.
rule_files: [../../deploy/prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: the very first new sense fires at once, with keywords and a link, for an hour
    interval: 1m
    input_series:
      - series: wordtide_sense_detected_timestamp_seconds{job="wordtide",instance="a",word="#a \"b\"",sense="2"}
        values: _x10 600x80
      - series: wordtide_sense_info{job="wordtide",instance="a",word="#a \"b\"",sense="2",emerged="true",muted="false",keywords="oil, gas",substitutes="fuel"}
        values: _x10 1x80
      - series: wordtide_build_info{job="wordtide",instance="a",public_url="https://example.org"}
        values: 1x90
    alert_rule_test:
      - {alertname: WordtideNewSense, eval_time: 9m}
      - alertname: WordtideNewSense
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: wordtide, word: '#a "b"', sense: "2", severity: info}
            exp_annotations:
              summary: A watched word has a new sense.
              description: '"#a "b"" has a new sense, number 2: oil, gas; used like fuel.'
              page: https://example.org/word?w=%23a+%22b%22
      - {alertname: WordtideNewSense, eval_time: 71m}

  - name: a start-up sense, a muted sense, old news and a replay's future page nobody
    interval: 1m
    input_series:
      - series: wordtide_sense_detected_timestamp_seconds{job="wordtide",word="first",sense="1"}
        values: 0x10
      - series: wordtide_sense_info{job="wordtide",word="first",sense="1",emerged="false",muted="false"}
        values: 1x10
      - series: wordtide_sense_detected_timestamp_seconds{job="wordtide",word="muted",sense="2"}
        values: 0x10
      - series: wordtide_sense_info{job="wordtide",word="muted",sense="2",emerged="true",muted="false"}
        values: 1 stale
      - series: wordtide_sense_info{job="wordtide",word="muted",sense="2",emerged="true",muted="true"}
        values: _ 1x10
      - series: wordtide_sense_detected_timestamp_seconds{job="wordtide",word="old",sense="2"}
        values: -86400x10
      - series: wordtide_sense_info{job="wordtide",word="old",sense="2",emerged="true",muted="false"}
        values: 1x10
      - series: wordtide_polarity_shift_timestamp_seconds{job="wordtide",word="old"}
        values: -86400x10
      - series: wordtide_polarity_shift_timestamp_seconds{job="wordtide",word="replayed"}
        values: 86400x10
      - series: wordtide_new_word_timestamp_seconds{job="wordtide",word="old"}
        values: -86400x10
    alert_rule_test:
      - {alertname: WordtideNewSense, eval_time: 2m}
      - {alertname: WordtidePolarityShift, eval_time: 2m}
      - {alertname: WordtideNewWord, eval_time: 2m}

  - name: a word that moves between workers and changes keywords stays one unbroken alert
    interval: 1m
    input_series:
      - series: wordtide_sense_detected_timestamp_seconds{job="wordtide",instance="a",word="w",sense="2"}
        values: 0x4 stale
      - series: wordtide_sense_info{job="wordtide",instance="a",word="w",sense="2",emerged="true",keywords="x"}
        values: 1x4 stale
      - series: wordtide_sense_detected_timestamp_seconds{job="wordtide",instance="b",word="w",sense="2"}
        values: _x15 0x10
      - series: wordtide_sense_info{job="wordtide",instance="b",word="w",sense="2",emerged="true",keywords="y"}
        values: _x15 1x10
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="WordtideNewSense"}[20m30s])
        eval_time: 20m
        exp_samples:
          - labels: '{alertname="WordtideNewSense",alertstate="firing",job="wordtide",sense="2",severity="info",word="w"}'
            value: 21

  - name: a polarity shift and a new word each fire once for two workers
    interval: 1m
    input_series:
      - series: wordtide_polarity_shift_timestamp_seconds{job="wordtide",instance="a",word="sick"}
        values: 0x5
      - series: wordtide_polarity_shift_timestamp_seconds{job="wordtide",instance="b",word="sick"}
        values: 0x5
      - series: wordtide_polarity{job="wordtide",instance="a",word="sick"}
        values: 0.314x5
      - series: wordtide_new_word_timestamp_seconds{job="wordtide",instance="a",word="rizz"}
        values: 0x5
    alert_rule_test:
      - alertname: WordtidePolarityShift
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: wordtide, word: sick, severity: info}
            exp_annotations:
              summary: A watched word has changed polarity.
              description: The polarity of "sick" has shifted to +0.31.
              page: ""
      - alertname: WordtideNewWord
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: wordtide, word: rizz, severity: info}
            exp_annotations:
              summary: A watched word has come into use.
              description: '"rizz" had no earlier uses, and is now in use.'
              page: ""

  - name: a healthy service that is catching up raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="wordtide",instance="a"}', values: 1x30 0 0 1x100}
      - {series: 'wordtide_source_up{job="wordtide",instance="a"}', values: 1x130}
      - {series: 'wordtide_checkpoint_age_seconds{job="wordtide",instance="a"}', values: 2x130}
      - {series: 'wordtide_lag_messages{job="wordtide",instance="a"}', values: 900000-1000x130}
      - {series: 'wordtide_messages_total{job="wordtide",instance="a"}', values: 0+1000x130}
      - {series: 'wordtide_messages_skipped_total{job="wordtide",reason="r"}', values: 0+10x130}
      - {series: 'wordtide_deliveries_pending{job="wordtide",target="t"}', values: 1x5 0x125}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[130m])
        eval_time: 130m

  - name: a job with no targets is down
    interval: 1m
    alert_rule_test:
      - alertname: WordtideDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: wordtide, severity: critical}
            exp_annotations:
              summary: wordtide cannot be scraped.
              description: The service has been unreachable for 5 minutes.

  - name: each fault raises its own alert
    interval: 1m
    input_series:
      - {series: 'up{job="wordtide",instance="a"}', values: 0x60}
      - {series: 'wordtide_source_up{job="wordtide",instance="b"}', values: 0x60}
      - {series: 'wordtide_checkpoint_age_seconds{job="wordtide",instance="b"}', values: 0+60x60}
      - {series: 'wordtide_checkpoint_age_seconds{job="wordtide",instance="c"}', values: 0+60x60}
      - {series: 'wordtide_failed_refits{job="wordtide",instance="c",word="w"}', values: 1 2 3}
      - {series: 'wordtide_lag_messages{job="wordtide",instance="d"}', values: 20000+1000x60}
      - {series: 'wordtide_messages_total{job="wordtide",instance="d"}', values: 0+100x60}
      - {series: 'wordtide_messages_skipped_total{job="wordtide",reason="not_json"}', values: 0+25x60}
      - {series: 'wordtide_deliveries_pending{job="wordtide",instance="c",target="t"}', values: 2x60}
      - {series: 'wordtide_deliveries_pending{job="wordtide",instance="d",target="t"}', values: 2x60}
    alert_rule_test:
      - alertname: WordtideDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: wordtide, instance: a, severity: critical}
            exp_annotations:
              summary: wordtide cannot be scraped.
              description: a has been unreachable for 5 minutes.
      - alertname: WordtideSourceDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: wordtide, instance: b, severity: critical}
            exp_annotations:
              summary: wordtide cannot reach its source.
              description: b has been cut off from its source for 5 minutes.
      - alertname: WordtideNotCommitting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: wordtide, instance: c, severity: critical}
            exp_annotations:
              summary: wordtide is not saving its work.
              description: c last committed 20m 0s ago. Check its log, disk and database.
      - {alertname: WordtideRefitsFailing, eval_time: 0m}
      - alertname: WordtideRefitsFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: wordtide, word: w, severity: warning}
            exp_annotations:
              summary: A word's figures are out of date.
              description: 3 refits of "w" have failed in a row. See the log.
      - alertname: WordtideFallingBehind
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: wordtide, instance: d, severity: warning}
            exp_annotations:
              summary: wordtide reads more slowly than messages arrive.
              description: d is 60k messages behind.
      - alertname: WordtideSkippingMessages
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: wordtide, reason: not_json, severity: warning}
            exp_annotations:
              summary: wordtide is skipping many messages.
              description: 25% are skipped as not_json.
      - alertname: WordtideDeliveryFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: wordtide, target: t, severity: warning}
            exp_annotations:
              summary: A webhook is not taking alerts.
              description: 'Alerts waiting for target t: 2.'

  - name: slow closes are reported once, before they fall behind
    interval: 1m
    input_series:
      - {series: 'wordtide_close_load{job="wordtide",instance="a"}', values: 0.5x5 0.9x10}
      - {series: 'wordtide_problem{job="wordtide",instance="a",part="closes"}', values: 0x5 1x10}
    alert_rule_test:
      - {alertname: WordtideClosingSlowly, eval_time: 5m}
      - {alertname: WordtideCannotJudge, eval_time: 15m}
      - alertname: WordtideClosingSlowly
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: wordtide, instance: a, severity: warning}
            exp_annotations:
              summary: wordtide can barely keep up with its closes.
              description: >-
                On a, closing a slice takes 90% of its length. Add cores or workers, or watch fewer
                words.

  - name: a silent stream is reported
    interval: 1m
    input_series:
      - {series: 'wordtide_messages_total{job="wordtide",instance="a"}', values: 0+10x5 50x130}
    alert_rule_test:
      - {alertname: WordtideNoMessages, eval_time: 60m}
      - alertname: WordtideNoMessages
        eval_time: 130m
        exp_alerts:
          - exp_labels: {job: wordtide, severity: warning}
            exp_annotations:
              summary: No messages are reaching wordtide.
              description: Nothing has been read for over an hour. Check the producer.

  - name: a mood shift, a stuck partition and a word set aside are reported
    interval: 1m
    input_series:
      - {series: 'wordtide_mood_shift_timestamp_seconds{job="wordtide",instance="a"}', values: 0x70}
      - {series: 'wordtide_stream_polarity{job="wordtide",instance="a"}', values: -0.3x70}
      - {series: 'wordtide_build_info{job="wordtide",public_url="https://example.org"}', values: 1x70}
      - {series: 'wordtide_problem{job="wordtide",instance="a",part="clock"}', values: 1x70}
      - {series: 'wordtide_problem{job="wordtide",instance="a",part="source"}', values: 1x70}
      - {series: 'wordtide_problem{job="wordtide",instance="a",part="language"}', values: 0x70}
      - {series: 'wordtide_set_aside{job="wordtide",instance="a",word="w"}', values: 1x70}
    alert_rule_test:
      - alertname: WordtideMoodShift
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: wordtide, severity: info}
            exp_annotations:
              summary: The whole stream has changed polarity.
              description: The mood of the stream has shifted to -0.30.
              page: https://example.org/
      - {alertname: WordtideMoodShift, eval_time: 61m}
      - alertname: WordtideCannotJudge
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: wordtide, part: clock, severity: warning}
            exp_annotations:
              summary: Something keeps wordtide from judging words.
              description: There is a problem with the clock. The overview and the log give the cause.
      - alertname: WordtideWordSetAside
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: wordtide, word: w, severity: warning}
            exp_annotations:
              summary: A word is no longer judged.
              description: The stored model of "w" cannot be used. See the overview.
