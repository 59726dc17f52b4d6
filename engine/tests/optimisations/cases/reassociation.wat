;; Nested constants are gathered.
;; ! switch reassociation
;; ! Add: 1, off 3
;; ! f 1 0 = 13
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.add (i32.add (i32.add (local.get $a) (i32.const 3)) (i32.const 4)) (i32.const 5)))
