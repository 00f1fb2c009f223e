<?php

namespace App\Jobs;

class CallPartner extends Job
{
    public $timeout = 2;

    // PHP takes up a read again after a signal, so the worker's alarm never gets its turn.
    public function handle()
    {
        [$ours, $partners] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        stream_set_timeout($ours, 3600);
        logger()->info("Calling the partner");
        fread($ours, 1);
    }
}
