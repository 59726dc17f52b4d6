exports.named = 'named';
console.log('legacy runs');
