;; A load that may trap cannot be hoisted, but a peeled iteration makes it redundant.
;; ! switch peel
;; ! without unroll
;; ! Load in loops: 0, off 1
;; ! f 0 3 = 15
(memory 1)
(data (i32.const 0) "\05")
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (local $s i32)
  (loop $again
    (local.set $s (i32.add (local.get $s) (i32.load (local.get $a))))
    (br_if $again (local.tee $b (i32.sub (local.get $b) (i32.const 1)))))
  (local.get $s))
