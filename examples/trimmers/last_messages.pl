# A target in a third language: keeps the last `budget` messages, and so orphans results.
use strict;
use warnings;
use JSON::PP;
use List::Util 'max';

$| = 1;
<STDIN>;
print encode_json({ protocol => 1, name => 'last_messages.pl', unit => 'messages' }), "\n";

while (my $line = <STDIN>) {
    my $request = decode_json($line);
    my $length  = @{ $request->{messages} };
    my @keep    = (max(0, $length - $request->{budget}) .. $length - 1);
    print encode_json({ id => $request->{id}, keep => \@keep }), "\n";
}
