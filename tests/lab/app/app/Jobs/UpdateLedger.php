<?php

namespace App\Jobs;

class UpdateLedger extends SendReceipt
{
    public $tries = 0;

    public function middleware()
    {
        return [new \Illuminate\Queue\Middleware\WithoutOverlapping('ledger', 1)];
    }
}
