import './slow.mjs';

console.log('waiter runs');
