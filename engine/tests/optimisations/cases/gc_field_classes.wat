;; A store to a field of an unrelated type, at the same offset, leaves a load known. One through a subtype does not.
;; ! switch load_elimination
;; ! LoadField: 2, off 3
;; ! f = 11
(type $counter (sub (struct (field (mut i32)))))
(type $timer (sub $counter (struct (field (mut i32)) (field i64))))
(type $other (struct (field (mut i32)) (field f32)))
(global $timer (ref $timer) (struct.new $timer (i32.const 1) (i64.const 0)))
(global $counter (ref $counter) (global.get $timer))
(global $other (ref $other) (struct.new_default $other))
(func (export "f") (result i32)
  (struct.get $counter 0 (global.get $counter))
  (struct.set $other 0 (global.get $other) (i32.const 5))
  (i32.add (struct.get $counter 0 (global.get $counter)))
  (struct.set $timer 0 (global.get $timer) (i32.const 9))
  (i32.add (struct.get $counter 0 (global.get $counter))))
