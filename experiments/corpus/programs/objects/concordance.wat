;; Counts words in a growing hash table of byte strings, and sorts its entries by merging linked lists.
;; The sorted list must be in order, and its counts must add up.
(module
  (type $text (array (mut i8)))
  (type $entry (struct (field $word (ref $text)) (field $hash i32) (field $count (mut i32))
    (field $next (mut (ref null $entry)))))
  (type $buckets (array (mut (ref null $entry))))
  (type $table (struct (field $buckets (mut (ref $buckets))) (field $size (mut i32))))
  (import "bench" "start" (func $start))
  (import "bench" "end" (func $end))
  (memory (export "memory") 0)

  (global $seed (mut i32) (i32.const 1))

  (func $random (param $bound i32) (result i32)
    (global.set $seed (i32.add (i32.mul (global.get $seed) (i32.const 1664525)) (i32.const 1013904223)))
    (i32.rem_u (i32.shr_u (global.get $seed) (i32.const 8)) (local.get $bound)))

  ;; One of some thousands of words, the common ones far more often.
  (func $word (result (ref $text))
    (local $bits i32) (local $word (ref $text)) (local $i i32)
    (local.set $bits (i32.mul (i32.const 0x9e3779b1)
      (i32.add (i32.const 1) (call $random (i32.add (i32.const 1) (call $random (i32.const 12000)))))))
    (local.set $word (array.new_default $text (i32.add (i32.const 3) (i32.rem_u (local.get $bits) (i32.const 7)))))
    (loop $letters
      (array.set $text (local.get $word) (local.get $i)
        (i32.add (i32.const 97) (i32.rem_u (local.get $bits) (i32.const 26))))
      (local.set $bits (i32.div_u (local.get $bits) (i32.const 11)))
      (br_if $letters (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (array.len (local.get $word)))))
    (local.get $word))

  (func $hash (param $word (ref null $text)) (result i32)
    (local $hash i32) (local $i i32)
    (loop $letters
      (if (i32.lt_s (local.get $i) (array.len (local.get $word))) (then
        (local.set $hash (i32.add (i32.mul (local.get $hash) (i32.const 31))
          (array.get_u $text (local.get $word) (local.get $i))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $letters))))
    (local.get $hash))

  ;; Negative, zero or positive.
  (func $compare (param $a (ref null $text)) (param $b (ref null $text)) (result i32)
    (local $i i32) (local $difference i32)
    (block $ended
      (loop $letters
        (br_if $ended (i32.ge_s (local.get $i) (array.len (local.get $a))))
        (br_if $ended (i32.ge_s (local.get $i) (array.len (local.get $b))))
        (local.set $difference
          (i32.sub (array.get_u $text (local.get $a) (local.get $i)) (array.get_u $text (local.get $b) (local.get $i))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br_if $letters (i32.eqz (local.get $difference))))
      (return (local.get $difference)))
    (i32.sub (array.len (local.get $a)) (array.len (local.get $b))))

  (func $slot (param $table (ref null $table)) (param $hash i32) (result i32)
    (i32.and (local.get $hash) (i32.sub (array.len (struct.get $table $buckets (local.get $table))) (i32.const 1))))

  (func $link (param $table (ref null $table)) (param $entry (ref null $entry))
    (local $slot i32)
    (local.set $slot (call $slot (local.get $table) (struct.get $entry $hash (local.get $entry))))
    (struct.set $entry $next (local.get $entry)
      (array.get $buckets (struct.get $table $buckets (local.get $table)) (local.get $slot)))
    (array.set $buckets (struct.get $table $buckets (local.get $table)) (local.get $slot) (local.get $entry)))

  ;; Moves every entry to a new array of buckets, whose number is a power of two.
  (func $rehash (param $table (ref null $table)) (param $buckets i32)
    (local $old (ref $buckets)) (local $i i32) (local $entry (ref null $entry))
    (local.set $old (struct.get $table $buckets (local.get $table)))
    (struct.set $table $buckets (local.get $table) (array.new_default $buckets (local.get $buckets)))
    (loop $buckets
      (block $empty
        (loop $entries
          (local.set $entry (br_on_null $empty (array.get $buckets (local.get $old) (local.get $i))))
          (array.set $buckets (local.get $old) (local.get $i) (struct.get $entry $next (local.get $entry)))
          (call $link (local.get $table) (local.get $entry))
          (br $entries)))
      (br_if $buckets (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (array.len (local.get $old))))))

  (func $count (param $table (ref null $table)) (param $word (ref $text))
    (local $hash i32) (local $entry (ref null $entry))
    (local.set $hash (call $hash (local.get $word)))
    (local.set $entry (array.get $buckets (struct.get $table $buckets (local.get $table))
      (call $slot (local.get $table) (local.get $hash))))
    (loop $entries
      (if (i32.eqz (ref.is_null (local.get $entry))) (then
        (if (i32.eq (struct.get $entry $hash (local.get $entry)) (local.get $hash)) (then
          (if (i32.eqz (call $compare (struct.get $entry $word (local.get $entry)) (local.get $word))) (then
            (struct.set $entry $count (local.get $entry) (i32.add (struct.get $entry $count (local.get $entry)) (i32.const 1)))
            (return)))))
        (local.set $entry (struct.get $entry $next (local.get $entry)))
        (br $entries))))
    (call $link (local.get $table) (struct.new $entry (local.get $word) (local.get $hash) (i32.const 1) (ref.null $entry)))
    (struct.set $table $size (local.get $table) (i32.add (struct.get $table $size (local.get $table)) (i32.const 1)))
    (if (i32.eq (struct.get $table $size (local.get $table)) (array.len (struct.get $table $buckets (local.get $table))))
      (then (call $rehash (local.get $table) (i32.shl (struct.get $table $size (local.get $table)) (i32.const 1))))))

  (func $precedes (param $a (ref null $entry)) (param $b (ref null $entry)) (result i32)
    (i32.lt_s (call $compare (struct.get $entry $word (local.get $a)) (struct.get $entry $word (local.get $b))) (i32.const 0)))

  (func $merge (param $a (ref null $entry)) (param $b (ref null $entry)) (result (ref null $entry))
    (local $head (ref $entry)) (local $last (ref null $entry))
    (local.set $last (local.tee $head
      (struct.new $entry (struct.get $entry $word (local.get $a)) (i32.const 0) (i32.const 0) (ref.null $entry))))
    (loop $entries
      (if (call $precedes (local.get $b) (local.get $a)) (then (local.get $a) (local.get $b) (local.set $a) (local.set $b)))
      (struct.set $entry $next (local.get $last) (local.get $a))
      (local.set $last (local.get $a))
      (br_if $entries (i32.eqz (ref.is_null (local.tee $a (struct.get $entry $next (local.get $a)))))))
    (struct.set $entry $next (local.get $last) (local.get $b))
    (struct.get $entry $next (local.get $head)))

  ;; Sorts the first `size` entries of a list, and returns them and the rest.
  (func $sort (param $list (ref null $entry)) (param $size i32) (result (ref null $entry) (ref null $entry))
    (local $half i32)
    (if (i32.eq (local.get $size) (i32.const 1)) (then
      (local.get $list)
      (struct.get $entry $next (local.get $list))
      (struct.set $entry $next (local.get $list) (ref.null $entry))
      (return)))
    (call $sort (local.get $list) (local.tee $half (i32.shr_u (local.get $size) (i32.const 1))))
    (call $sort (i32.sub (local.get $size) (local.get $half)))
    (local.set $list)
    (call $merge)
    (local.get $list))

  (func $run (result i32)
    (local $table (ref $table)) (local $words i32) (local $entry (ref null $entry)) (local $checksum i32)
    (local.set $table (struct.new $table (array.new_default $buckets (i32.const 8)) (i32.const 0)))
    (loop $words
      (call $count (local.get $table) (call $word))
      (br_if $words (i32.lt_u (local.tee $words (i32.add (local.get $words) (i32.const 1))) (i32.const 150000))))
    (call $rehash (local.get $table) (i32.const 1))
    (call $sort (array.get $buckets (struct.get $table $buckets (local.get $table)) (i32.const 0))
      (struct.get $table $size (local.get $table)))
    (call $require (ref.is_null))
    (local.set $entry)
    (block $ended
      (loop $entries
        (local.set $words (i32.sub (local.get $words) (struct.get $entry $count (local.get $entry))))
        (local.set $checksum (i32.add (i32.mul (local.get $checksum) (i32.const 16777619))
          (i32.xor (struct.get $entry $hash (local.get $entry)) (struct.get $entry $count (local.get $entry)))))
        (call $require (call $precedes (local.get $entry)
          (local.tee $entry (br_on_null $ended (struct.get $entry $next (local.get $entry))))))
        (br $entries)))
    (call $require (i32.eqz (local.get $words)))
    (local.get $checksum))

  (func $require (param $holds i32)
    (if (i32.eqz (local.get $holds)) (then unreachable)))

  (func (export "_start")
    (call $start)
    (call $require (i32.eq (call $run) (i32.const 0xac7491f7)))
    (call $end)))
