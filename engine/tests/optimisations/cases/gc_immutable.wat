;; An immutable field and a length stay known across a call, and across a loop that makes objects of the same types.
;; ! switch load_elimination
;; ! without devirtualisation
;; ! without inline
;; ! LoadField: 1, off 2
;; ! LoadLength: 1, off 2
;; ! f 3 = 14
(type $box (struct (field i32)))
(type $bytes (array (mut i8)))
(global $box (ref $box) (struct.new $box (i32.const 4)))
(global $bytes (ref $bytes) (array.new_default $bytes (i32.const 3)))
(func $keep (param anyref anyref))
(func (export "f") (param $n i32) (result i32)
  (i32.add (struct.get $box 0 (global.get $box)) (array.len (global.get $bytes)))
  (loop $again
    (call $keep (struct.new $box (local.get $n)) (array.new_default $bytes (local.get $n)))
    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
  (i32.add (i32.add (struct.get $box 0 (global.get $box)) (array.len (global.get $bytes)))))
